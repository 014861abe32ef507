//! The only write that scaletop makes.

use http::{Request, header};
use k8s_openapi::api::authorization::v1::SelfSubjectAccessReview;
use serde_json::{Value, json};

use super::{
    api::{Api, Patience},
    resource::Resource,
};
use crate::{
    model::{Change, Fault, Key, Text, WrittenBounds},
    source::{Patched, Write},
};

pub async fn send(api: &Api, change: &Change, write: Write) -> Result<Patched, Fault> {
    let key = &change.key;
    let object = Resource::new(change.api_version, key.kind().plural()).object(Some(key.namespace()), key.name());
    let dry_run = if write == Write::DryRun { "&dryRun=All" } else { "" };
    let request = Request::patch(format!("{object}?fieldManager=scaletop&fieldValidation=Strict{dry_run}"));
    let request = request.header(header::CONTENT_TYPE, "application/json-patch+json");
    let answer = api.send(request, operations(change).to_string().into_bytes(), Patience::Long).await?;

    let warnings = answer.headers.get_all(header::WARNING).iter().filter_map(|value| warning(value.as_bytes()));
    // That the best version on offer is deprecated says nothing about the edit.
    let about_version = format!("{} {} is deprecated", change.api_version, key.kind().name());
    let warnings = warnings.filter(|warning| !warning.starts_with(&about_version)).collect();
    let object: Value = answer.json().await?;
    let [min, max] =
        key.kind().bound_fields().map(|field| object["spec"][field].as_u64().and_then(|count| count.try_into().ok()));
    let revision = object["metadata"]["resourceVersion"].as_str().and_then(|version| version.parse().ok());
    Ok(Patched { stored: WrittenBounds { min, max }, revision, warnings })
}

/// A JSON Patch that tests the UID and both old bounds, then sets those that change.
///
/// The resource version would be the wrong guard: the controller changes it at every sync.
fn operations(change: &Change) -> Value {
    let [min, max] = change.key.kind().bound_fields().map(|field| format!("/spec/{field}"));
    let bounds = [(min, change.from.min, change.to.min), (max, change.from.max, change.to.max)];
    // The server takes a test for `null` to mean that the field is absent.
    let tests = bounds.iter().map(|(path, from, _)| json!({"op": "test", "path": path, "value": from}));
    let writes = bounds.iter().filter(|(_, from, to)| from != to).map(|(path, _, to)| match to {
        Some(count) => json!({"op": "add", "path": path, "value": count}),
        None => json!({"op": "remove", "path": path}),
    });
    [json!({"op": "test", "path": "/metadata/uid", "value": change.uid})]
        .into_iter()
        .chain(tests)
        .chain(writes)
        .collect()
}

/// The text of a `Warning: 299 - "text"` header.
fn warning(header: &[u8]) -> Option<Text> {
    serde_json::from_slice(header.strip_prefix(b"299 - ")?).ok()
}

pub async fn is_allowed(api: &Api, key: &Key) -> Option<bool> {
    let kind = key.kind();
    let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": {
        "verb": "patch", "group": kind.group(), "resource": kind.plural(), "namespace": key.namespace(), "name": key.name(),
    }}});
    let request = Request::post("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews")
        .header(header::CONTENT_TYPE, "application/json");
    let answer = api.send(request, review.to_string().into_bytes(), Patience::Brief).await.ok()?;
    Some(answer.json::<SelfSubjectAccessReview>().await.ok()?.status?.allowed)
}
