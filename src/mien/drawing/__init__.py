"""Pictures of faces: marked on their photo or video, or cut out and aligned."""
