//! Answers for a URL that the user's rewrite leads into a folder, as a server of plain files would.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use reqwest::header::{CONTENT_LENGTH, HeaderMap};
use reqwest::{Method, StatusCode};

use super::error::HttpError;

pub(super) fn answer(method: &Method, path: &Path) -> Result<(StatusCode, HeaderMap, Box<dyn Read + Send>), HttpError> {
    let mut headers = HeaderMap::new();
    if method != Method::GET && method != Method::HEAD {
        return Ok((StatusCode::METHOD_NOT_ALLOWED, headers, Box::new(io::empty())));
    }
    if !path.is_file() {
        return Ok((StatusCode::NOT_FOUND, headers, Box::new(io::empty())));
    }
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    headers.insert(CONTENT_LENGTH, length.into());
    Ok((StatusCode::OK, headers, Box::new(file.take(if method == Method::HEAD { 0 } else { length }))))
}
