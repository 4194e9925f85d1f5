"""All SQL, the migrations and the feature file."""
