"""JavaScript and TypeScript on Node.js, through js-debug."""
