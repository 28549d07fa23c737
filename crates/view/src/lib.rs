//! Plans, progress and diagnostics as text, JSON, Markdown or HTML.
