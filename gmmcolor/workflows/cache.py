from dataclasses import dataclass
from pathlib import Path

from gmmcolor.files.cache import cache_file, cache_limit, cache_parts


@dataclass(frozen=True)
class CacheStatus:
    path: Path
    size: int  # in bytes
    limit: int


def cache(*, clear: bool = False) -> CacheStatus:
    """Where the feature cache is and how large, after emptying it if `clear` is set."""
    for part in cache_parts() if clear else ():
        part.unlink(missing_ok=True)
    return CacheStatus(cache_file(), sum(p.stat().st_size for p in cache_parts()), cache_limit())
