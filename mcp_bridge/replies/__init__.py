"""The text of replies: reports of where the program is, kept within a budget."""
