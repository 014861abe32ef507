//! Changes a login's two tokens in a kubeconfig's text, and leaves every other byte as it is.

use std::ops::Range;

use serde_json::Value;

use super::{
    issuer::Tokens,
    settings::{ID_TOKEN, REFRESH_TOKEN, setting, settings_of},
};
use crate::cluster::connect::kubeconfig;

/// A refresh token belongs to one client of one issuer. Users that agree in these are copies of one login.
const LOGIN: [&str; 3] = ["idp-issuer-url", "client-id", REFRESH_TOKEN];

pub fn can_replace_refresh_token(text: &str, user: &str) -> bool {
    let Ok(users) = kubeconfig::users_in(text) else { return false };
    let Some(index) = users.iter().position(|(name, _)| name == user) else { return false };
    locate(text, index, &users[index].1, REFRESH_TOKEN).is_some()
}

/// Gives `tokens` to each user that still has the refresh token that was spent, which `settings` holds.
///
/// A user who has logged in afresh has another, and keeps it.
pub fn with_tokens(text: &str, settings: &Value, tokens: &Tokens) -> anyhow::Result<String> {
    let mut changes = Vec::new();
    for (index, (_, user)) in kubeconfig::users_in(text)?.iter().enumerate() {
        if LOGIN.iter().any(|name| setting(settings_of(user), name) != setting(settings, name)) {
            continue;
        }
        for (key, new) in [(ID_TOKEN, Some(&tokens.id_token)), (REFRESH_TOKEN, tokens.refresh_token.as_ref())] {
            if let Some(new) = new
                && let Some(range) = locate(text, index, user, key)
            {
                changes.push((range, new));
            }
        }
    }
    // Through a YAML alias, several users can lead to one place.
    changes.sort_by_key(|(range, _)| range.start);
    changes.dedup();

    let mut text = text.to_owned();
    for (range, token) in changes.into_iter().rev() {
        let is_quoted = text[..range.start].ends_with(['"', '\'']);
        let written = if is_quoted || needs_no_quotes(token) { token.clone() } else { format!("\"{token}\"") };
        text.replace_range(range, &written);
    }
    Ok(text)
}

fn needs_no_quotes(token: &str) -> bool {
    serde_saphyr::from_str::<[Value; 1]>(&format!("[{token}]")).is_ok_and(|[value]| value == token)
}

/// Where one user's `key` has its value. The same token may also stand in a comment or under another
/// user, so each place is marked with its offset, and the parser says which mark that user gets.
fn locate(text: &str, user_index: usize, user: &Value, key: &str) -> Option<Range<usize>> {
    const MARK: &str = "offset-";
    let token = setting(settings_of(user), key)?;
    let mut marked = text.to_owned();
    for (start, _) in text.rmatch_indices(token) {
        let before = text[..start].trim_end_matches(|c: char| c.is_whitespace() || "\"':>|-".contains(c));
        if before.ends_with(key) {
            marked.replace_range(start..start + token.len(), &format!("{MARK}{start}"));
        }
    }
    let users = kubeconfig::users_in(&marked).ok()?;
    let (_, user) = users.get(user_index)?;
    let start: usize = setting(settings_of(user), key)?.strip_prefix(MARK)?.parse().ok()?;
    let range = start..start.checked_add(token.len())?;
    if text.get(range.clone()) == Some(token) { Some(range) } else { None }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn user(name: &str, settings: &str) -> String {
        format!("- name: {name}\r\n  user: {{auth-provider: {{name: oidc, config: {{{settings}}}}}}}\r\n")
    }

    fn refreshed(text: &str, refresh_token: &str) -> String {
        let tokens = Tokens { id_token: "new.id".into(), refresh_token: Some(refresh_token.into()) };
        with_tokens(text, &json!({"client-id": "app", "refresh-token": "r1"}), &tokens).unwrap()
    }

    #[test]
    fn only_the_tokens_of_that_login_are_replaced() {
        let text = |id: &str, refresh: &str| {
            [
                "\u{feff}# café, refresh-token: r1\r\nusers:\r\n".to_owned(),
                user("other-client", "client-id: cli, id-token: old.id, refresh-token: r1"),
                user("r1", &format!("client-id: app, id-token: \"{id}\", refresh-token:   '{refresh}'")),
                user("other-login", "client-id: app, id-token: old.id, refresh-token: r10"),
                user("copy", &format!("client-id: app, refresh-token: {refresh}, id-token: {id}")),
            ]
            .concat()
        };
        assert_eq!(refreshed(&text("old.id", "r1"), "r2"), text("new.id", "r2"));
    }

    #[test]
    fn a_login_that_was_replaced_meanwhile_is_kept() {
        let text = "users:\n".to_owned() + &user("me", "client-id: app, id-token: old.id, refresh-token: fresh");
        assert_eq!(refreshed(&text, "r2"), text);
    }

    #[test]
    fn a_token_that_yaml_would_misread_is_quoted() {
        let text = "users:\n".to_owned() + &user("me", "client-id: app, refresh-token: r1");
        for token in ["*a", "12345", "a,b}", "#a", "1//0a-b_c=="] {
            let users = kubeconfig::users_in(&refreshed(&text, token)).unwrap();
            assert_eq!(settings_of(&users[0].1)[REFRESH_TOKEN], token);
        }
    }

    #[test]
    fn a_token_that_is_written_with_escapes_cannot_be_replaced() {
        let text = |token| format!("# refresh-token: r1\nusers:\n{}", user("me", &format!("refresh-token: {token}")));
        assert!(can_replace_refresh_token(&text("r1"), "me"));
        assert!(!can_replace_refresh_token(&text(r#""\x721""#), "me"));
    }
}
