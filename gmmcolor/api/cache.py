from dataclasses import dataclass
from pathlib import Path

from gmmcolor.files.cache import cache_file, cache_limit, cache_parts
from gmmcolor.parameters import described


@dataclass(frozen=True)
class CacheStatus:
    path: Path
    size: int  # in bytes
    limit: int


@described
def cache(*, clear: bool = False) -> CacheStatus:
    """Where the feature cache is and how large."""
    if clear:
        for part in cache_parts():
            part.unlink(missing_ok=True)
    return CacheStatus(cache_file(), sum(p.stat().st_size for p in cache_parts()), cache_limit())
