//! Amazon's services: signing in, S3, DynamoDB and KMS.

mod arguments;
mod credentials;
mod dynamodb;
pub mod kms;
mod object;
pub mod s3;
mod session;
mod transport;
