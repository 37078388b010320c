"""The recipe for the programs, labels and model behind `mixwell predict`. See docs/predict.md."""
