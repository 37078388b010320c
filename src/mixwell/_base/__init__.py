"""What every floor uses: errors, checks of arguments, text, files and resources."""
