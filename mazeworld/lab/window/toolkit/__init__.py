"""What any view is made of: text, charts, buttons, a window and a film."""
