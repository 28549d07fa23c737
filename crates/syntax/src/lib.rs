//! Source files, spans, diagnostics, the HCL parsers and the formatter.
