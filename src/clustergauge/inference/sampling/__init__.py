"""The passes behind estimates: drawing rows, and their exact distances to all others."""
