"""The building blocks of a page: state, actions, the render context, HTML and the theme."""
