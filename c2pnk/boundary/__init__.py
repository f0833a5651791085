"""Where Pancake ends and C begins: which functions are translated, and what C can see."""
