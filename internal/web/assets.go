package web

import _ "embed" // The style and the icon are built in.

// BaseStyle is the CSS that every page starts with: the colours of both themes, the fonts and a few
// common classes. A site puts its own rules after it.
//
//go:embed assets/base.css
var BaseStyle string

// Icon is Waygate's logo, as SVG.
//
//go:embed assets/icon.svg
var Icon []byte
