mod cases;
mod constraints;
mod decode;
mod references;
mod scope;
