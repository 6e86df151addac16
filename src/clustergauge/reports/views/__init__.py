"""Tables, notes and charts drawn from plain data."""
