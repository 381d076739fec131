"""The commands as functions, for notebooks. Import them from `fsbench` itself."""
