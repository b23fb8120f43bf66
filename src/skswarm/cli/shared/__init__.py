"""What the commands share. Every other module or folder of ``cli`` is one command."""
