use rmp::encode::{self as write, ByteBuf};

use super::{IS_NULL, MAX, MAX_LENGTH, MIN, MIN_LENGTH, PREFIX, REFINED_UNKNOWN};
use crate::{Data, Error, Number, Refinements, Result, Type, Value, convert, json, text};

/// Readers refuse refinements of over a kilobyte, so longer prefixes are cut and longer bounds left out.
const MAX_REFINEMENT_TEXT: usize = 256;

/// Converts to `ty` if need be. A marked value is an error.
pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>> {
    Error::refuse_marks(value)?;
    let mut writer = Writer(ByteBuf::with_capacity(value.weight().min(1 << 16) * 24));
    writer.value(&convert(value, ty)?, ty);
    Ok(writer.0.into_vec())
}

struct Writer(ByteBuf);

impl Writer {
    fn value(&mut self, value: &Value, ty: &Type) {
        if ty.is_dynamic() && !value.ty().is_dynamic() {
            let Ok(_) = write::write_array_len(&mut self.0, 2);
            let Ok(()) = write::write_bin(&mut self.0, json::encode_type(value.ty()).as_bytes());
            return self.value(value, value.ty());
        }
        match value.data() {
            Data::Null(_) => _ = write::write_nil(&mut self.0),
            Data::Unknown(..) => self.unknown(value.refinements()),
            Data::Bool(value) => self.bool(*value),
            Data::Number(number) => self.number(number),
            Data::String(text) => self.string(text),
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
                let Ok(_) = write::write_array_len(&mut self.0, items.len() as u32);
                for (position, item) in items.iter().enumerate() {
                    self.value(item, ty.child(position));
                }
            }
            Data::Map(entries) | Data::Object(entries) => {
                let Ok(_) = write::write_map_len(&mut self.0, entries.len() as u32);
                for (position, (key, child)) in entries.iter().enumerate() {
                    self.string(key);
                    self.value(child, ty.child(position));
                }
            }
        }
    }

    fn bool(&mut self, value: bool) {
        let Ok(()) = write::write_bool(&mut self.0, value);
    }

    fn integer(&mut self, value: i64) {
        let Ok(_) = write::write_sint(&mut self.0, value);
    }

    fn string(&mut self, text: &str) {
        let Ok(()) = write::write_str(&mut self.0, text);
    }

    fn number(&mut self, number: &Number) {
        if let Some(integer) = number.to_i64() {
            return self.integer(integer);
        }
        let double = number.to_f64();
        if !number.is_integer() && Number::from_f64(double).is_some_and(|back| back.compare(number).is_eq()) {
            let Ok(()) = write::write_f64(&mut self.0, double);
        } else {
            number.with_text(|text| self.string(text));
        }
    }

    fn unknown(&mut self, refinements: &Refinements) {
        let mut entries = Writer(ByteBuf::new());
        let count = entries.refinements(refinements);
        let (extension, header) = match count {
            0 => (0, 0),
            _ => (REFINED_UNKNOWN, rmp::Marker::FixMap(count).to_u8()),
        };
        let Ok(_) = write::write_ext_meta(&mut self.0, 1 + entries.0.as_slice().len() as u32, extension);
        self.0.as_mut_vec().push(header);
        self.0.as_mut_vec().extend(entries.0.as_slice());
    }

    /// Writes a map's entries, and says how many.
    fn refinements(&mut self, refinements: &Refinements) -> u8 {
        let mut count = 0;
        let mut key = |writer: &mut Writer, key| {
            count += 1;
            writer.integer(key);
        };
        if refinements.not_null {
            key(self, IS_NULL);
            self.bool(false);
        }
        if let Some(prefix) = &refinements.prefix {
            key(self, PREFIX);
            match prefix.len() {
                ..=MAX_REFINEMENT_TEXT => self.string(prefix),
                _ => self.string(&text::safe_prefix(&prefix[..prefix.floor_char_boundary(MAX_REFINEMENT_TEXT - 1)])),
            }
        }
        for (which, bound) in [(MIN, &refinements.min), (MAX, &refinements.max)] {
            if let Some(bound) = bound.as_ref().filter(|bound| bound.number.with_text(str::len) <= MAX_REFINEMENT_TEXT)
            {
                key(self, which);
                let Ok(_) = write::write_array_len(&mut self.0, 2);
                self.number(&bound.number);
                self.bool(bound.inclusive);
            }
        }
        let min_length = Some(refinements.min_length).filter(|length| *length > 0);
        for (which, length) in [(MIN_LENGTH, min_length), (MAX_LENGTH, refinements.max_length)] {
            if let Some(length) = length.and_then(|length| i64::try_from(length).ok()) {
                key(self, which);
                self.integer(length);
            }
        }
        count
    }
}
