"""What people look at: plots, contact sheets, overlays and the HTML report."""
