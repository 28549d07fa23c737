"""Seeded random expressions over every operator and function, for `./expressions`.

An expression is asked for by kind. Most fit their kind; some are null, unknown, marked or of another kind on purpose.
In a form, `<kind>` stands for an expression of that kind, and `<kind*>` for up to three, each after a comma.
"""

from __future__ import annotations

import random
import re

FILES = {
    "plain.txt": "one\r\ntwo\n",
    "dir/greeting.tftpl": "Hello, ${a}!\n%{ for x in b ~}\n- ${x}\n%{ endfor ~}\n",
    "dir/value.tftpl": "${a}",
}


def table(text: str) -> dict[str, list[str]]:
    """Reads lines of `kind: form ¦ form`, where a kind may take several lines."""
    forms: dict[str, list[str]] = {}
    for line in text.strip().splitlines():
        kind, _, rest = line.partition(": ")
        forms.setdefault(kind, []).extend(rest.split(" ¦ "))
    return forms


LEAVES = table(r"""
string: "" ¦ "a" ¦ "b" ¦ "abc" ¦ "Hello World" ¦ "a,b,,c" ¦ " pad\t" ¦ "1" ¦ "-2.50" ¦ "true" ¦ "x\ny\r\n" ¦ "a-b_c d"
string: "héllo" ¦ "e\u0301a" ¦ "straße ǆ İ" ¦ "👍🏽🇫🇷" ¦ "<a href=\"x\">&" ¦ "1e3" ¦ "aab" ¦ "a/b/../c.txt" ¦ "%41+b"
number: 0 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ -2 ¦ 10 ¦ 255 ¦ 0.5 ¦ -1.5 ¦ 0.1 ¦ 2.675 ¦ 1e21 ¦ 1e-7 ¦ 9007199254740993 ¦ 123456.789
int: 0 ¦ 0 ¦ 1 ¦ 1 ¦ 2 ¦ 2 ¦ 3 ¦ 4 ¦ 8 ¦ -1 ¦ -3
bool: true ¦ false
key: "a" ¦ "a" ¦ "b" ¦ "c" ¦ "" ¦ 1
strings: [] ¦ ["a"] ¦ ["b", "a", "b"] ¦ ["", "a", null] ¦ tolist(["a", "c"]) ¦ toset(["b", "a"]) ¦ tolist([])
numbers: [] ¦ [1] ¦ [3, 1, 2] ¦ tolist([0.1, 0.2]) ¦ toset([2, 10]) ¦ ["1", 2]
bools: [] ¦ [true] ¦ [true, false] ¦ [null, true] ¦ ["true"]
list: [] ¦ [1, "a", true] ¦ [[1], [2, 3]] ¦ [[], ["a"]] ¦ [{ a = 1 }, { a = "x" }] ¦ [{ a = 1 }, { b = 2 }] ¦ [null]
list: tolist([{ a = "x" }, { a = "y" }]) ¦ toset([[1], [2]]) ¦ toset([]) ¦ ["a", "b"] ¦ tolist([1, 2, 2]) ¦ toset(["a"])
map: {} ¦ { a = 1 } ¦ { a = "x", b = 2 } ¦ { a = null } ¦ { a = [1], b = ["x", "y"] } ¦ { a = { b = 1 } } ¦ tomap({})
map: tomap({ a = "x", c = "y" }) ¦ tomap({ b = 1 }) ¦ tomap({ a = ["x"], b = ["x", "y"] }) ¦ { a = "you", b = [1, 2] }
pattern: "a" ¦ "[a-c]+" ¦ "(\\w)(x)?" ¦ "(?P<k>\\w+)\\W(?P<v>.*)" ¦ "^" ¦ "b*" ¦ "(?i)h(?:e|é)" ¦ "\\b\\w" ¦ "\\s|\\d"
pattern: "(" ¦ "a{2}" ¦ "a{,2}" ¦ "[[:alpha:]]\\z" ¦ "\\pL\\PL" ¦ "[^\\W_]+?" ¦ "(?m)^.$" ¦ "(a)(?P<n>b)" ¦ "\\Q.\\E"
pattern: "[]a[]" ¦ "[a&&b~~-]" ¦ "\\<" ¦ "a**" ¦ "(?s)x.y"
pattern: "\\x61|\\142" ¦ "(?x)a" ¦ "[\\d-z]" ¦ "\\B." ¦ "(?U)a+" ¦ "}"
replacement: "" ¦ "-" ¦ "$1" ¦ "<$0>" ¦ "$${1}x$1x" ¦ "$k=$v" ¦ "$$ $" ¦ "$01$9"
prefix: "10.0.0.0/8" ¦ "192.168.1.77/24" ¦ "10.1.2.0/31" ¦ "fd00:fd12::/56" ¦ "0.0.0.0/0" ¦ "010.0.0.0/16" ¦ "10.0.0.1"
time: "2020-02-29T12:00:00Z" ¦ "1999-12-31T23:59:59+05:30" ¦ "2021-01-01T00:00:00.5-08:00" ¦ "2021-02-30T00:00:00Z"
duration: "1h" ¦ "-90m" ¦ "1.5s" ¦ "24h1m1s" ¦ "1d" ¦ "0"
layout: "YYYY-MM-DD" ¦ "EEE, DD MMM YY hh:mm:ss ZZZ" ¦ "H:m AA 'o''clock' Z" ¦ "MMMM EEEE ZZZZZ ZZZZ" ¦ "YYY" ¦ "x"
json: "1" ¦ "null" ¦ "[1, \"a\", null]" ¦ "{\"a\": {\"b\": 1.50}}" ¦ "{" ¦ "\"\\u00e9\"" ¦ "1e400" ¦ "[] []"
yaml: "a: 1" ¦ "- a\n- yes\n- 0x1F\n- ~" ¦ "a: &x [1]\nb: *x" ¦ ""
yaml: "2001-01-01" ¦ "a: |\n  x\n  y\n" ¦ "a: [" ¦ "1_000"
csv: "a,b\n1,2\n" ¦ "a\n" ¦ "a,a\n1,2" ¦ "a,b\n\"x,\"\"y\",\r\n" ¦ "a,b\n1" ¦ ""
base64: "YQ==" ¦ "" ¦ "aMOpbGxv" ¦ "YQ" ¦ "/w==" ¦ "YQBiAA=="
encoding: "UTF-8" ¦ "UTF-16LE" ¦ "utf-16be" ¦ "ISO-8859-1" ¦ "windows-1252" ¦ "GBK" ¦ "none"
path: "plain.txt" ¦ "dir/greeting.tftpl" ¦ "dir/value.tftpl" ¦ "dir" ¦ "absent" ¦ "./dir/../plain.txt" ¦ "dir/"
glob: "*" ¦ "**" ¦ "*.txt" ¦ "*.{tftpl,txt}" ¦ "[a-v]alue.?????" ¦ "**/v*"
template: "$${a}" ¦ "x$${a}" ¦ "%%{ if a }y%%{ else }n%%{ endif }" ¦ "$${" ¦ "$${upper(b)}" ¦ "plain"
namespace: "dns" ¦ "url" ¦ "6ba7b810-9dad-11d1-80b4-00c04fd430c8" ¦ "x"
""")

ODD = table(r"""
string: var.string ¦ "pre-${var.string}" ¦ tostring(null) ¦ var.ephemeral ¦ (var.bool ? "a" : "b")
number: var.number ¦ tonumber(null) ¦ (var.bool ? 1 : 3) ¦ length(var.list) ¦ (1 / 0) ¦ length("abc")
bool: var.bool ¦ tobool(null) ¦ (var.string == "") ¦ "false"
list: var.list ¦ var.set ¦ var.tuple ¦ var.objects ¦ tolist(null) ¦ (false ? tolist(["a"]) : null) ¦ [var.any]
list: ["a", var.string] ¦ toset(["a", var.string])
list: toset([var.string]) ¦ (var.bool ? tolist(["a"]) : tolist(["b", "c"]))
list: ["a", sensitive("s")] ¦ tolist([var.ephemeral, "a"]) ¦ (false ? ["a"] : null)
map: var.map ¦ var.object ¦ tomap(null)
map: (false ? tomap({ a = "x" }) : null) ¦ { a = var.any } ¦ { a = var.string, b = 1 }
map: { a = sensitive(1), b = 2 } ¦ tomap({ a = var.ephemeral }) ¦ (false ? { a = 1 } : null)
""")
BASE_KINDS = {"int": "number", "strings": "list", "numbers": "list", "bools": "list"}

FORMS = table(r"""
string: "${<scalar>}" ¦ "a${<scalar>}b" ¦ "${<scalar>}${<scalar>}" ¦ "%{ if <bool> }${<scalar>}%{ else } n %{~ endif }"
string: "%{ for k, v in <collection> }${k}=${v},%{ endfor }" ¦ tostring(<scalar>) ¦ join(<string>, <strings><strings*>)
string: upper(<string>) ¦ lower(<string>) ¦ title(<string>) ¦ chomp(<string>) ¦ trimspace(<string>) ¦ strrev(<string>)
string: trim(<string>, <string>) ¦ trimprefix(<string>, <string>)
string: trimsuffix(<string>, <string>) ¦ join(",", <strings>)
string: substr(<string>, <int>, <int>) ¦ indent(<int>, <string>) ¦ replace(<string>, <string>, <string>)
string: replace(<string>, "/${<pattern>}/", <replacement>) ¦ format("<verb>", <scalar>) ¦ format("x<verb>y", <number>)
string: format("<verb>|<verb>", <int>, <any>) ¦ format("%v %#v %%", <any>, <any>) ¦ format(<string><any*>)
string: jsonencode(<any>) ¦ yamlencode(<any>) ¦ urlencode(<string>) ¦ urldecode(<string>) ¦ base64encode(<string>)
string: base64decode(<base64>) ¦ base64gzip(<string>) ¦ base64gunzip(base64gzip(<string>)) ¦ base64gunzip(<base64>)
string: textencodebase64(<string>, <encoding>) ¦ textdecodebase64(<base64>, <encoding>) ¦ uuidv5(<namespace>, <string>)
string: md5(<string>) ¦ sha1(<string>) ¦ sha256(<string>) ¦ sha512(<string>) ¦ base64sha256(<string>)
string: base64sha512(<string>) ¦ rsadecrypt(<base64>, <string>) ¦ basename(<string>) ¦ dirname(<string>)
string: abspath(<path>) ¦ pathexpand("~/${<path>}") ¦ file(<path>) ¦ filebase64(<path>) ¦ filemd5(<path>)
string: filesha1(<path>) ¦ filesha256(<path>) ¦ filesha512(<path>) ¦ filebase64sha256(<path>) ¦ filebase64sha512(<path>)
string: templatefile(<path>, <map>) ¦ templatestring(<template>, <map>) ¦ cidrhost(<prefix>, <int>)
string: cidrnetmask(<prefix>) ¦ cidrsubnet(<prefix>, <int>, <int>) ¦ timeadd(<time>, <duration>)
string: formatdate(<layout>, <time>) ¦ coalesce(<string><string*>) ¦ core::upper(<string>)
number: (<number> + <number>) ¦ (<number> - <number>) ¦ (<number> * <number>) ¦ (<number> / <number>) ¦ (-<number>)
number: (<number> % <number>) ¦ abs(<number>) ¦ ceil(<number>) ¦ floor(<number>) ¦ signum(<number>) ¦ sum(<numbers>)
number: log(<number>, <number>) ¦ pow(<number>, <int>) ¦ pow(<number>, (<int> / 7)) ¦ max(<number><number*>)
number: min(<numbers>...) ¦ parseint(<string>, <int> * 8) ¦ tonumber(<scalar>) ¦ length(<any>) ¦ index(<list>, <scalar>)
number: timecmp(<time>, <time>) ¦ length(uuid()) ¦ length(timestamp()) ¦ length(bcrypt(<key>, 4))
int: length(<collection>) ¦ (<int> + <int>) ¦ (<int> % <int>)
bool: (<any> == <any>) ¦ (<any> != null) ¦ (<scalar> == <scalar>) ¦ (<list> == <list>) ¦ (<map> != <map>) ¦ (!<bool>)
bool: (<number> < <number>) ¦ (<number> <= <number>) ¦ (<number> > <number>) ¦ (<number> >= <number>) ¦ can(<any>)
bool: (<bool> && <bool>) ¦ (<bool> || <bool>) ¦ alltrue(<bools>) ¦ anytrue(<bools>) ¦ contains(<list>, <any>)
bool: contains(<strings>, <key>) ¦ startswith(<string>, <string>) ¦ startswith(<string>, "pre") ¦ issensitive(<any>)
bool: endswith(<string>, <string>) ¦ strcontains(<string>, <string>) ¦ tobool(<scalar>) ¦ fileexists(<path>)
bool: cidrcontains(<prefix>, <prefix>)
strings: [<string><string*>] ¦ split(<string>, <string>) ¦ sort(<strings>) ¦ compact(<strings>) ¦ keys(<map>)
strings: formatlist("<verb>", <list>) ¦ formatlist("%s-%v", <strings>, <any>) ¦ fileset(<path>, <glob>)
strings: cidrsubnets(<prefix><int*>) ¦ tolist(<strings>) ¦ toset(<strings>) ¦ regexall(<pattern>, <string>)
numbers: [<number><number*>] ¦ range(<int>) ¦ range(<int>, <int>) ¦ range(<int>, <int>, <number>) ¦ tolist(<numbers>)
bools: [<bool><bool*>]
list: <strings> ¦ <numbers> ¦ [<any><any*>] ¦ [<list><list*>] ¦ [<map><map*>] ¦ tolist(<list>) ¦ toset(<list>)
list: [for v in <collection> : v]
list: [for k, v in <collection> : [k, v] if <bool>] ¦ [for v in <list> : <any> if v != null]
list: <any>[*] ¦ <list>[*].a ¦ <list>[*][0] ¦ (<list>.*.a) ¦ concat(<list><list*>) ¦ flatten(<list>) ¦ distinct(<list>)
list: reverse(<list>) ¦ slice(<list>, <int>, <int>) ¦ chunklist(<list>, <int>) ¦ coalescelist(<list><list*>)
list: values(<map>) ¦ matchkeys(<list>, <strings>, <strings>) ¦ setunion(<list><list*>) ¦ setsubtract(<list>, <list>)
list: setintersection(<list><list*>) ¦ setproduct(<list>, <list>) ¦ setproduct(<strings><strings*>) ¦ csvdecode(<csv>)
list: concat(tolist(<list>), tolist(<list>)) ¦ tolist([<map>, <map>]) ¦ toset([<list>, <list>])
map: { a = <any>, b = <any> } ¦ { (<key>) = <any>, (<key>) = <scalar> } ¦ tomap(<map>) ¦ merge(<map><map*>)
map: { for k, v in <collection> : k => v } ¦ { for v in <list> : <key> => v... if <bool> } ¦ merge(<list>...)
map: zipmap(<strings>, <list>) ¦ zipmap([<key>, <key>], [<any>, <any>])
map: transpose(<map>) ¦ tomap({ a = <any>, b = <any> })
any: <list>[<int>] ¦ <map>[<key>] ¦ <map>.a ¦ element(<list>, <int>) ¦ one(<list>) ¦ lookup(<map>, <key>)
any: lookup(<map>, <key>, <any>) ¦ coalesce(<any><any*>) ¦ (<bool> ? <any> : <any>) ¦ regex(<pattern>, <string>)
any: (<bool> ? <list> : <list>) ¦ (<bool> ? <map> : <map>) ¦ (<bool> ? [<any>] : []) ¦ (<bool> ? { a = <any> } : {})
any: (<bool> ? { a = <any>, b = <any> } : { a = <any> }) ¦ <any>[<any>] ¦ coalesce(<map>, <map>) ¦ max(<any>...)
any: jsondecode(<json>) ¦ jsondecode(jsonencode(<any>)) ¦ yamldecode(<yaml>) ¦ yamldecode(yamlencode(<any>))
""")
# These keep the kind of what they wrap.
WRAPPERS = ["sensitive(<>)", "nonsensitive(<>)", "ephemeralasnull(<>)", "try(<>, <>)", "(<bool> ? <> : <>)"]
UNIONS = {
    "any": ["string", "number", "bool", "list", "list", "map", "map"],
    "scalar": ["string", "string", "number", "bool"],
    "collection": ["list", "strings", "map"],
}


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def expression(self) -> str:
        kind, form = self.random.choice([(kind, form) for kind, forms in FORMS.items() for form in forms])
        if self.random.random() < 0.1:
            form = self.random.choice(WRAPPERS).replace("<>", f"<{kind}>")
        return self.fill(form, self.random.choice([0, 1, 1, 2, 3]))

    def fill(self, form: str, depth: int) -> str:
        def part(found: re.Match[str]) -> str:
            if not found[2]:
                return self.of_kind(found[1], depth)
            return "".join(", " + self.of_kind(found[1], depth) for _ in range(self.random.choice([0, 1, 1, 2, 3])))

        return re.sub(r"<([a-z0-9]+)(\*?)>", part, form)

    def of_kind(self, kind: str, depth: int) -> str:
        choice, roll = self.random.choice, self.random.random()
        if kind == "verb":
            return self.verb()
        if kind in UNIONS and not (kind == "any" and depth and roll < 0.2):
            return self.of_kind(choice(UNIONS[kind]), depth)
        if kind == "any":
            return self.fill(choice(FORMS[kind]), depth - 1)
        if roll < 0.03:
            return self.of_kind("any", depth)
        if roll < 0.06:
            return choice(["null", "var.any"])
        if roll < 0.11:
            return f"sensitive({self.of_kind(kind, depth)})"
        if roll < 0.23:
            return choice(ODD.get(BASE_KINDS.get(kind, kind), ODD["string"]))
        if depth and roll < 0.33:
            return self.fill(choice(WRAPPERS).replace("<>", f"<{kind}>"), depth - 1)
        if depth and roll < 0.75 and kind in FORMS:
            return self.fill(choice(FORMS[kind]), depth - 1)
        leaf = choice(LEAVES[kind])
        # A number must not run into a dot or a sign next to it.
        return f"({leaf})" if leaf[0] in "-0123456789" else leaf

    def verb(self) -> str:
        choice = self.random.choice
        flags = "".join(self.random.sample("0#-+ ", choice([0, 0, 1, 1, 2])))
        size = choice(["", "", "3", "9"]) + choice(["", "", "", ".", ".0", ".2", ".12"])
        return "%" + flags + size + choice(["", "", "", "", "[1]"]) + choice("vvsssqdddbxXoeEffgGtz")


def functions() -> set[str]:
    """The functions that the generator calls."""
    return set(re.findall(r"(\w+)\(", " ".join([*WRAPPERS, *(form for forms in FORMS.values() for form in forms)])))
