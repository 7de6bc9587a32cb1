"""From footprints and roads to independent groups: blocks, structures, groups and territories."""
