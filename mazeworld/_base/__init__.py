"""What every folder below needs: checks, the kernel decorator, atomic writes and the palette."""
