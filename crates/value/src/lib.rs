//! Types, values, schemas, conversion and the msgpack and JSON codecs.
