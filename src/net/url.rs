//! The one parser of the URLs that people give: a server, a proxy, an issuer, Prometheus, the dates' site.
//!
//! Nothing here shows a URL's login, and no error repeats the URL.

use std::net::IpAddr;

use http::{Uri, uri::Scheme};

#[derive(Clone)]
pub struct Url {
    /// Has a scheme in lower case and a host, and no login.
    uri: Uri,
    /// `user:password`, as it was written.
    login: Option<String>,
}

/// Each message continues a sentence that starts with the setting's name, as in "its server is not a URL".
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidUrl {
    #[error("is not a URL")]
    Malformed,
    #[error("has an @ after its host. In a password, write / as %2F, ? as %3F and # as %23")]
    UnescapedPassword,
    #[error("must start with http:// or https://")]
    NotHttp,
    #[error("cannot hold a user name or password")]
    HasLogin,
}

impl Url {
    /// Takes any scheme. As in Go, the login ends at the last `@` before the path.
    pub fn parse(text: &str) -> Result<Self, InvalidUrl> {
        let url = Self::parse_with_any_path(text)?;
        if url.may_hide_password() { Err(InvalidUrl::UnescapedPassword) } else { Ok(url) }
    }

    /// An API server's path may have an `@`, as it may for kubectl. See [`Self::may_hide_password`].
    pub fn parse_api_server(text: &str) -> Result<Self, InvalidUrl> {
        Self::parse_with_any_path(text)?.require_http()
    }

    /// For a server that is not the cluster.
    pub fn parse_web(text: &str) -> Result<Self, InvalidUrl> {
        if !text.contains("://") {
            return Err(InvalidUrl::NotHttp);
        }
        let url = Self::parse(text)?.require_http()?;
        if url.login.is_some() { Err(InvalidUrl::HasLogin) } else { Ok(url) }
    }

    fn parse_with_any_path(text: &str) -> Result<Self, InvalidUrl> {
        let (scheme, rest) = text.split_once("://").ok_or(InvalidUrl::Malformed)?;
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let (login, host) = match authority.rsplit_once('@') {
            Some((login, host)) => (Some(login.to_owned()), host),
            None => (None, authority),
        };
        let uri = format!("{}://{host}{path}", scheme.to_ascii_lowercase()).parse().ok().filter(is_complete);
        match uri {
            Some(uri) if !path.contains('@') => Ok(Self { uri, login }),
            Some(uri) if login.is_none() && !path.contains(['?', '#']) => Ok(Self { uri, login }),
            _ if path.contains('@') => Err(InvalidUrl::UnescapedPassword),
            _ => Err(InvalidUrl::Malformed),
        }
    }

    fn require_http(self) -> Result<Self, InvalidUrl> {
        if matches!(self.scheme(), "http" | "https") { Ok(self) } else { Err(InvalidUrl::NotHttp) }
    }

    /// `https://me:12/34@host` is the host `me` with an odd path, or a password with a slash in it.
    /// Nobody can tell which, so no part of such a URL may be shown.
    pub fn may_hide_password(&self) -> bool {
        self.uri.path().contains('@')
    }

    /// Without the login.
    pub fn uri(&self) -> &Uri {
        &self.uri
    }

    pub fn scheme(&self) -> &str {
        self.uri.scheme_str().unwrap_or_default()
    }

    pub fn uses_tls(&self) -> bool {
        self.uri.scheme() == Some(&Scheme::HTTPS)
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.uri.host().unwrap_or_default();
        match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.to_canonical().is_loopback(),
            Err(_) => host.eq_ignore_ascii_case("localhost"),
        }
    }

    /// Scheme, host and port.
    pub fn origin(&self) -> String {
        format!("{}://{}", self.scheme(), self.host_and_port())
    }

    /// For the proxy library, which ends a login at its first `@`. Never show it.
    pub fn origin_with_login(&self) -> String {
        match &self.login {
            Some(login) => format!("{}://{}@{}", self.scheme(), login.replace('@', "%40"), self.host_and_port()),
            None => self.origin(),
        }
    }

    fn host_and_port(&self) -> &str {
        self.uri.authority().map_or("", |authority| authority.as_str())
    }
}

/// `Uri` takes any text for a port, and that text is often the start of a password.
fn is_complete(uri: &Uri) -> bool {
    let (Some(_), Some(authority)) = (uri.scheme(), uri.authority()) else { return false };
    let has_no_port = authority.as_str().trim_end_matches(':') == authority.host();
    !authority.host().is_empty() && !authority.as_str().contains('@') && (has_no_port || authority.port().is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scheme_is_read_in_any_letter_case() {
        for (text, uses_tls) in [("HTTP://a", false), ("hTTp://a", false), ("HTTPS://a", true), ("https://a", true)] {
            assert_eq!(Url::parse_web(text).unwrap().uses_tls(), uses_tls, "{text}");
        }
        assert_eq!(Url::parse("SOCKS5://a:1").unwrap().origin(), "socks5://a:1");
        assert_eq!(Url::parse_api_server("ws://a").err(), Some(InvalidUrl::NotHttp));
    }

    #[test]
    fn no_part_of_a_password_is_taken_for_the_address() {
        for password in ["a/b", "a?b", "a#b", "12?b", "12#b", "a@b/c", "a@b#c", "a://b", "a b/c"] {
            let text = format!("https://me:{password}@host");
            assert_eq!(Url::parse_api_server(&text).err(), Some(InvalidUrl::UnescapedPassword), "{text}");
        }
        for text in ["https://me:12/b@host", "https://me:/b@host", "https://to/ken@host"] {
            assert_eq!(Url::parse(text).err(), Some(InvalidUrl::UnescapedPassword), "{text}");
            assert!(Url::parse_api_server(text).unwrap().may_hide_password(), "{text}");
        }
        assert_eq!(Url::parse("https://me:password").err(), Some(InvalidUrl::Malformed));

        let url = Url::parse("http://me:a@b@host:1/path").unwrap();
        assert_eq!(url.uri(), "http://host:1/path");
        assert_eq!(url.origin_with_login(), "http://me:a%40b@host:1");
    }

    #[test]
    fn only_this_machine_is_loopback() {
        let is_loopback = |host| Url::parse(&format!("http://{host}:9090")).unwrap().is_loopback();
        for host in ["localhost", "LOCALHOST", "127.0.0.1", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]"] {
            assert!(is_loopback(host), "{host}");
        }
        for host in ["localhost.example.com", "127.0.0.1.example.com", "localhost@example.com", "0.0.0.0"] {
            assert!(!is_loopback(host), "{host}");
        }
    }
}
