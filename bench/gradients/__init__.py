"""The test of draws against their gradients: its study on real runs, and its speed."""
