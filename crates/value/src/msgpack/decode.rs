use std::borrow::Cow;

use rmp::Marker;

use super::{IS_NULL, MAX, MAX_LENGTH, MIN, MIN_LENGTH, PREFIX, REFINED_UNKNOWN};
use crate::decoded::{self, wrong_kind};
use crate::{Bound, Error, MAX_DEPTH, Name, Number, ObjectType, Refinements, Result, Step, Type, Value, json};

pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value> {
    Reader { bytes, spare_unknowns: 1 << 20 }.value(&ty.without_optional(), 0)
}

enum Token<'a> {
    Nil,
    Bool(bool),
    Number(Number),
    /// A string or binary data.
    Bytes(&'a [u8]),
    Array(usize),
    Map(usize),
    Extension(i8, &'a [u8]),
}

struct Reader<'a> {
    bytes: &'a [u8],
    /// An unknown list of known length expands. This bounds how much memory a few bytes can claim that way.
    spare_unknowns: usize,
}

fn malformed() -> Error {
    Error::new("the msgpack data is damaged or cut short")
}

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.bytes.split_off(..count).ok_or_else(malformed)
    }

    fn unsigned(&mut self, width: usize) -> Result<u64> {
        Ok(self.take(width)?.iter().fold(0, |value, byte| value << 8 | u64::from(*byte)))
    }

    fn signed(&mut self, width: usize) -> Result<i64> {
        let unused = 64 - 8 * width;
        Ok((self.unsigned(width)? << unused) as i64 >> unused)
    }

    fn length(&mut self, width: usize) -> Result<usize> {
        usize::try_from(self.unsigned(width)?).ok().filter(|length| *length <= self.bytes.len()).ok_or_else(malformed)
    }

    fn token(&mut self) -> Result<Token<'a>> {
        use Marker::*;
        let byte = self.take(1)?[0];
        // Within each family of markers, the width doubles from one to the next.
        let width = |first: Marker| 1usize << (byte - first.to_u8());
        let double = |value: f64| Number::from_f64(value).ok_or_else(|| wrong_kind(&Type::Number));
        Ok(match Marker::from_u8(byte) {
            Null => Token::Nil,
            True => Token::Bool(true),
            False => Token::Bool(false),
            FixPos(_) | FixNeg(_) => Token::Number(i64::from(byte as i8).into()),
            U8 | U16 | U32 | U64 => Token::Number(self.unsigned(width(U8))?.into()),
            I8 | I16 | I32 | I64 => Token::Number(self.signed(width(I8))?.into()),
            F32 => Token::Number(double(f32::from_bits(self.unsigned(4)? as u32).into())?),
            F64 => Token::Number(double(f64::from_bits(self.unsigned(8)?))?),
            FixStr(length) => Token::Bytes(self.take(length.into())?),
            Str8 | Str16 | Str32 => Token::Bytes(self.length(width(Str8)).and_then(|length| self.take(length))?),
            Bin8 | Bin16 | Bin32 => Token::Bytes(self.length(width(Bin8)).and_then(|length| self.take(length))?),
            FixArray(length) => Token::Array(length.into()),
            Array16 | Array32 => Token::Array(self.length(2 * width(Array16))?),
            FixMap(length) => Token::Map(length.into()),
            Map16 | Map32 => Token::Map(self.length(2 * width(Map16))?),
            FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 => self.extension(width(FixExt1))?,
            Ext8 | Ext16 | Ext32 => self.length(width(Ext8)).and_then(|length| self.extension(length))?,
            Reserved => return Err(malformed()),
        })
    }

    fn extension(&mut self, length: usize) -> Result<Token<'a>> {
        Ok(Token::Extension(self.signed(1)? as i8, self.take(length)?))
    }

    fn text(&mut self) -> Result<Cow<'a, str>> {
        match self.token()? {
            Token::Bytes(bytes) => Ok(lossy(bytes)),
            _ => Err(wrong_kind(&Type::String)),
        }
    }

    fn value(&mut self, ty: &Type, depth: usize) -> Result<Value> {
        if depth > MAX_DEPTH {
            return Err(Error::too_deep());
        }
        match (self.token()?, ty) {
            (Token::Nil, _) => Ok(Value::null(ty.clone())),
            (Token::Extension(_, [] | [_]), _) => Ok(Value::unknown(ty.clone())),
            (Token::Extension(REFINED_UNKNOWN, body), _) => self.refined(body, ty),
            (Token::Bool(value), Type::Bool) => Ok(value.into()),
            (Token::Number(number), Type::Number) => Ok(number.into()),
            (Token::Bytes(bytes), Type::Number) => Ok(Number::parse(&lossy(bytes))?.into()),
            (Token::Bytes(bytes), Type::String) => Ok(Value::string(lossy(bytes))),
            (Token::Array(2), Type::Dynamic) => {
                let ty = json::decode_type(&self.text()?)?.without_optional();
                self.value(&ty, depth + usize::from(ty.is_dynamic()))
            }
            (Token::Array(length), Type::List(_) | Type::Set(_) | Type::Tuple(_)) => self.sequence(length, ty, depth),
            (Token::Map(length), Type::Map(element)) => self.map(length, ty, element, depth),
            (Token::Map(length), Type::Object(object)) => Ok(self.object(length, object, depth)?.finish(ty)),
            _ => Err(wrong_kind(ty)),
        }
    }

    fn sequence(&mut self, length: usize, ty: &Type, depth: usize) -> Result<Value> {
        let mut items = Vec::with_capacity(length.min(1024));
        for index in 0..length {
            let item = self.value(decoded::item_type(ty, index)?, depth + 1);
            items.push(item.map_err(|error| error.within(Step::Index(index)))?);
        }
        decoded::sequence(ty, items)
    }

    fn map(&mut self, length: usize, ty: &Type, element: &Type, depth: usize) -> Result<Value> {
        let mut entries = Vec::with_capacity(length.min(1024));
        for _ in 0..length {
            let key = Name::from(self.text()?);
            let value = self.value(element, depth + 1).map_err(|error| error.within(Step::Key(key.clone())))?;
            entries.push((key, value));
        }
        decoded::map(ty, entries)
    }

    fn object<'t>(&mut self, length: usize, ty: &'t ObjectType, depth: usize) -> Result<decoded::Object<'t>> {
        if length != ty.len() {
            return Err(Error::new(format!("an object with {} attributes is required, not with {length}", ty.len())));
        }
        let mut object = decoded::Object::new(ty);
        for _ in 0..length {
            let name = self.text()?;
            let position = object.position(&name).ok_or_else(|| decoded::unexpected_attribute(&name))?;
            let value = self.value(&ty[position].1, depth + 1);
            object.fill(position, value.map_err(|error| error.within(Step::Attr(name.into())))?);
        }
        Ok(object)
    }

    fn refined(&mut self, body: &[u8], ty: &Type) -> Result<Value> {
        let mut body = Reader { bytes: body, spare_unknowns: 0 };
        let Token::Map(count) = body.token()? else { return Err(malformed()) };
        let mut refinements = Refinements::NONE;
        for _ in 0..count {
            let Token::Number(key) = body.token()? else { return Err(malformed()) };
            match (key.to_i64().ok_or_else(malformed)?, body.token()?) {
                (IS_NULL, Token::Bool(true)) => return Ok(Value::null(ty.clone())),
                (IS_NULL, Token::Bool(false)) => refinements.not_null = true,
                (PREFIX, Token::Bytes(bytes)) => refinements.prefix = Some(crate::text::normalize(lossy(bytes).into())),
                (MIN, Token::Array(2)) => refinements.min = Some(body.bound()?),
                (MAX, Token::Array(2)) => refinements.max = Some(body.bound()?),
                (MIN_LENGTH, Token::Number(length)) => refinements.min_length = length.to_usize().unwrap_or(0),
                (MAX_LENGTH, Token::Number(length)) => refinements.max_length = length.to_usize(),
                (IS_NULL..=MAX_LENGTH, _) => return Err(malformed()),
                // A later protocol may add kinds of refinement, and knowing less is always safe.
                _ => break,
            }
        }
        match self.spare_unknowns.checked_sub(refinements.min_length) {
            Some(spare) => self.spare_unknowns = spare,
            None => refinements.max_length = None,
        }
        Ok(Value::refined(ty.clone(), refinements))
    }

    fn bound(&mut self) -> Result<Bound> {
        match (self.token()?, self.token()?) {
            (Token::Number(number), Token::Bool(inclusive)) => Ok(Bound { number, inclusive }),
            (Token::Bytes(text), Token::Bool(inclusive)) => {
                Ok(Bound { number: Number::parse(&lossy(text))?, inclusive })
            }
            _ => Err(malformed()),
        }
    }
}

/// Providers can return text that isn't UTF-8, and the peers store it with replacement characters.
fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}
