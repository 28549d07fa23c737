%YAML 1.1
---
base: &base {a: 1, b: [x, 'y''z', "\u00e9\
  z", c: d]}
copy:
  <<: *base
  ? long key
  : - !!str 5
    - 2001-12-14t21:59:43.10-05:00 # note
list:
- - 0x1F
  - two
    lines
- |+2
    kept

- >-
  folded
   text
...
