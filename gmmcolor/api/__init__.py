"""A file per public function. Each checks its arguments, and wires the layers below."""
