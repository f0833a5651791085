"""From the IR to Pancake, the layout header, the glue and the report."""
