"""Building a component as a bare program, and running it in unicorn with every shared access in view."""
