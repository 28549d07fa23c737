//! A type as JSON: `"string"`, `["list","number"]`, `["object",{"a":"bool"},["a"]]`.

use super::reader::{Reader, Token};
use super::write_string;
use crate::{Error, Name, Result, Type};

pub fn encode_type(ty: &Type) -> String {
    let mut out = String::new();
    write_type(&mut out, ty);
    out
}

pub fn decode_type(json: &str) -> Result<Type> {
    Reader::whole(json, read_type)
}

pub(super) fn write_type(out: &mut String, ty: &Type) {
    let (kind, element) = match ty {
        Type::Dynamic => return out.push_str("\"dynamic\""),
        Type::Bool => return out.push_str("\"bool\""),
        Type::Number => return out.push_str("\"number\""),
        Type::String => return out.push_str("\"string\""),
        Type::List(element) => ("[\"list\",", element),
        Type::Set(element) => ("[\"set\",", element),
        Type::Map(element) => ("[\"map\",", element),
        Type::Tuple(tuple) => return write_each(out, "[\"tuple\",[", tuple, write_type, "]]"),
        Type::Object(object) => {
            let attribute = |out: &mut String, (name, ty): &(Name, Type)| {
                write_string(out, name);
                out.push(':');
                write_type(out, ty);
            };
            write_each(out, "[\"object\",{", object, attribute, "}");
            if !object.optional().is_empty() {
                write_each(out, ",[", object.optional(), |out, name| write_string(out, name), "]");
            }
            return out.push(']');
        }
    };
    out.push_str(kind);
    write_type(out, element);
    out.push(']');
}

fn write_each<T>(out: &mut String, open: &str, items: &[T], write: impl Fn(&mut String, &T), close: &str) {
    out.push_str(open);
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(out, item);
    }
    out.push_str(close);
}

fn malformed() -> Error {
    Error::new("this JSON does not describe a type")
}

pub(super) fn read_type(reader: &mut Reader) -> Result<Type> {
    match reader.token()? {
        Token::String(name) => match &*name {
            "dynamic" => Ok(Type::Dynamic),
            "bool" => Ok(Type::Bool),
            "number" => Ok(Type::Number),
            "string" => Ok(Type::String),
            _ => Err(malformed()),
        },
        Token::Array => {
            let (mut kind, mut ty) = (None, None);
            reader.items(|reader| {
                match (&kind, ty.take()) {
                    (None, _) => kind = Some(read_name(reader)?),
                    (Some(kind), None) => ty = Some(read_compound(reader, kind)?),
                    (Some(_), Some(object)) => ty = Some(read_optional(reader, &object)?),
                }
                Ok(())
            })?;
            ty.ok_or_else(malformed)
        }
        _ => Err(malformed()),
    }
}

fn read_name<'a>(reader: &mut Reader<'a>) -> Result<std::borrow::Cow<'a, str>> {
    if let Token::String(name) = reader.token()? { Ok(name) } else { Err(malformed()) }
}

fn read_compound(reader: &mut Reader, kind: &str) -> Result<Type> {
    match kind {
        "list" => return read_type(reader).map(Type::list),
        "set" => return read_type(reader).map(Type::set),
        "map" => return read_type(reader).map(Type::map),
        _ => {}
    }
    // Go writes an empty map or slice as null when it was never allocated.
    match (kind, reader.token()?) {
        ("tuple", Token::Null) => Ok(Type::empty_tuple()),
        ("object", Token::Null) => Ok(Type::empty_object()),
        ("tuple", Token::Array) => {
            let mut elements = Vec::new();
            reader.items(|reader| read_type(reader).map(|ty| elements.push(ty)))?;
            Ok(Type::tuple(elements))
        }
        ("object", Token::Object) => {
            let mut attributes = Vec::new();
            reader.members(|reader, name| read_type(reader).map(|ty| attributes.push((name, ty))))?;
            Ok(Type::object(attributes))
        }
        _ => Err(malformed()),
    }
}

fn read_optional(reader: &mut Reader, ty: &Type) -> Result<Type> {
    let (Type::Object(object), Token::Array) = (ty, reader.token()?) else { return Err(malformed()) };
    let mut names = Vec::new();
    reader.items(|reader| read_name(reader).map(|name| names.push(Name::from(name))))?;
    Ok(Type::object_with_optional(object.iter().cloned(), names))
}
