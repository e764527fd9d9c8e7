"""The similarities of elements, each stored or computed in the way that suits it."""
