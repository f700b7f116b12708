"""The public Python functions, a file each. They wire the layers below."""
