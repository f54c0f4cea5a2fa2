"""What a run of members, or one value, gives: types and matches."""
