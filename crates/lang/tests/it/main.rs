mod cases;
mod scope;
