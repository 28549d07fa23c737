//! Character encodings by their IANA names.
//!
//! `encoding_rs` follows the web's rules, which read some of these names as other encodings and fill the gaps of the
//! single-byte ones with control characters, so those cases are dealt with here.

use encoding_rs::Encoding;

pub(super) enum Charset {
    /// ASCII, then what each byte from 128 up stands for.
    SingleByte(Vec<Option<char>>),
    Utf16 {
        big_endian: bool,
        has_bom: bool,
    },
    MultiByte(&'static Encoding),
}

const PAGE_437: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
    └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";
const PAGE_850: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑªº¿®¬½¼¡«»░▒▓│┤ÁÂÀ©╣║╗╝¢¥┐\
    └┴┬├─┼ãÃ╚╔╩╦╠═╬¤ðÐÊËÈıÍÎÏ┘┌█▄¦Ì▀ÓßÔÒõÕµþÞÚÛÙýÝ¯´\u{ad}±‗¾¶§÷¸°¨·¹³²■\u{a0}";

/// The web's labels that IANA doesn't know start so.
const WEB_ONLY: [&str; 9] = ["utf8", "unicode", "ucs", "x-", "cp125", "iso8859", "sjis", "shift-", "dos-"];

impl Charset {
    pub fn named(name: &str) -> Option<Charset> {
        let latin1 = || (0x80..=0xff_u8).map(|byte| Some(char::from(byte)));
        let name = name.trim().to_ascii_lowercase();
        Some(match name.as_str() {
            "us-ascii" | "us" | "csascii" | "ansi_x3.4-1968" | "iso646-us" => Charset::SingleByte(Vec::new()),
            "iso-8859-1" | "iso_8859-1" | "iso_8859-1:1987" | "latin1" | "l1" | "ibm819" | "cp819" | "iso-ir-100"
            | "csisolatin1" => Charset::SingleByte(latin1().collect()),
            "iso-8859-9" | "iso_8859-9" | "iso_8859-9:1989" | "latin5" | "l5" | "iso-ir-148" | "csisolatin5" => {
                Charset::SingleByte(latin1().take(32).chain(upper_half(encoding_rs::WINDOWS_1254).skip(32)).collect())
            }
            "ibm437" | "cp437" | "437" => Charset::SingleByte(PAGE_437.chars().map(Some).collect()),
            "ibm850" | "cp850" | "850" => Charset::SingleByte(PAGE_850.chars().map(Some).collect()),
            "utf-16" | "csutf16" => Charset::Utf16 { big_endian: true, has_bom: true },
            "utf-16be" | "csutf16be" => Charset::Utf16 { big_endian: true, has_bom: false },
            "utf-16le" | "csutf16le" => Charset::Utf16 { big_endian: false, has_bom: false },
            "csutf8" => Charset::MultiByte(encoding_rs::UTF_8),
            "cp936" | "ms936" | "windows-936" => Charset::MultiByte(encoding_rs::GBK),
            "ascii" | "gb2312" | "tis-620" => return None,
            name if WEB_ONLY.iter().any(|start| name.starts_with(start)) => return None,
            name => match Encoding::for_label(name.as_bytes()).filter(|it| it.output_encoding() == *it)? {
                encoding if encoding.is_single_byte() => Charset::SingleByte(upper_half(encoding).collect()),
                encoding => Charset::MultiByte(encoding),
            },
        })
    }

    pub fn encode(&self, text: &str) -> Option<Vec<u8>> {
        match self {
            Charset::SingleByte(upper) => {
                let upper_byte = |c| upper.iter().position(|entry| *entry == Some(c)).map(|index| 0x80 + index as u8);
                text.chars().map(|c| if c.is_ascii() { Some(c as u8) } else { upper_byte(c) }).collect()
            }
            Charset::Utf16 { big_endian, has_bom } => {
                let units = has_bom.then_some(0xfeff).into_iter().chain(text.encode_utf16());
                Some(units.flat_map(if *big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect())
            }
            Charset::MultiByte(encoding) => {
                let (bytes, _, has_unmappable) = encoding.encode(text);
                (!has_unmappable).then(|| bytes.into_owned())
            }
        }
    }

    pub fn decode(&self, bytes: &[u8]) -> Option<String> {
        let (encoding, bytes) = match (self, bytes) {
            (Charset::SingleByte(upper), _) => {
                let upper_char = |byte: u8| *upper.get(usize::from(byte - 0x80))?;
                return bytes
                    .iter()
                    .map(|&byte| if byte < 0x80 { Some(byte.into()) } else { upper_char(byte) })
                    .collect();
            }
            (Charset::Utf16 { has_bom: true, .. }, [0xff, 0xfe, rest @ ..]) => (encoding_rs::UTF_16LE, rest),
            (Charset::Utf16 { has_bom: true, .. }, [0xfe, 0xff, rest @ ..]) => (encoding_rs::UTF_16BE, rest),
            (Charset::Utf16 { big_endian: true, .. }, _) => (encoding_rs::UTF_16BE, bytes),
            (Charset::Utf16 { big_endian: false, .. }, _) => (encoding_rs::UTF_16LE, bytes),
            (Charset::MultiByte(encoding), _) => (*encoding, bytes),
        };
        let (text, _) = encoding.decode_without_bom_handling(bytes);
        (!text.contains(char::REPLACEMENT_CHARACTER)).then(|| text.into_owned())
    }
}

fn upper_half(encoding: &'static Encoding) -> impl Iterator<Item = Option<char>> {
    (0x80..=0xff).map(|byte| {
        let c = encoding.decode_without_bom_handling_and_without_replacement(&[byte])?.chars().next();
        c.filter(|c| !c.is_control())
    })
}
