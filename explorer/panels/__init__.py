"""Parts of a page that render from a `RenderContext`. Pages combine them."""
