"""What every room needs: errors, patches, the wire, code objects, files and frames."""
