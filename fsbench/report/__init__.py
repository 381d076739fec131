"""Tables, figures and statistics. They read the database alone, and never import torch."""
