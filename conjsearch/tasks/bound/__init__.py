"""A bound: hunts along one parameter, to bracket the value where a claim stops failing."""
