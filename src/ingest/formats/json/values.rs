//! Takes texts and attributes out of parsed JSON, as the exporters of spans and logs write it.
//! They differ in how they spell names and wrap values, so each function accepts all the ways.

use serde_json::Value;

/// The names and values of a span, a log record or a metric's point, or of their attributes.
pub type OwnedRecord = Vec<(String, String)>;

/// A JSON value as a tag's text.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Looks up each of `names` in an object, and gives the first member found, or else `null`.
pub fn member<'v>(object: &'v Value, names: &[&str]) -> &'v Value {
    names
        .iter()
        .find_map(|name| object.get(name))
        .unwrap_or(&Value::Null)
}

/// The items of an array; none if the value is no array.
pub fn items(list: &Value) -> std::slice::Iter<'_, Value> {
    match list {
        Value::Array(items) => items.iter(),
        _ => [].iter(),
    }
}

/// Attributes in any of their shapes: an object, or a list of keys with plain or typed values.
pub fn attributes(attributes: &Value) -> OwnedRecord {
    match attributes {
        Value::Object(members) => members
            .iter()
            .map(|(name, value)| (name.clone(), text_of(value)))
            .collect(),
        list => items(list).map(key_and_value).collect(),
    }
}

fn key_and_value(item: &Value) -> (String, String) {
    let key = text_of(member(item, &["key", "Key"]));
    let value = member(item, &["value", "Value"]);
    // A plain value needs no copy.
    if value.is_object() {
        (key, text_of(&without_type(value)))
    } else {
        (key, text_of(value))
    }
}

/// OTLP's `{"stringValue": "a"}`, or Go's `{"Type": "STRING", "Value": "a"}`, as plain JSON.
pub fn without_type(value: &Value) -> Value {
    let Value::Object(members) = value else {
        return value.clone();
    };
    // In both forms, the value is the last member.
    let Some((type_name, inner)) = members.iter().next_back() else {
        return Value::Null;
    };
    match type_name.as_str() {
        "arrayValue" | "array_value" => items(&inner["values"]).map(without_type).collect(),
        "kvlistValue" | "kvlist_value" => items(&inner["values"])
            .map(|pair| (text_of(&pair["key"]), without_type(&pair["value"])))
            .collect(),
        _ => inner.clone(),
    }
}

/// The value of an attribute.
pub fn attribute<'r>(attributes: &'r OwnedRecord, wanted: &str) -> Option<&'r str> {
    let (_, value) = attributes.iter().find(|(name, _)| name == wanted)?;
    Some(value)
}

/// Removes an attribute, and gives its value; empty if there is none.
pub fn take_attribute(attributes: &mut OwnedRecord, wanted: &str) -> String {
    let value = attribute(attributes, wanted).unwrap_or("").to_owned();
    attributes.retain(|(name, _)| name != wanted);
    value
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_shape_of_attributes_gives_the_same_record() {
        for shape in [
            json!({"port": 80}),
            json!([{"key": "port", "value": 80}]),
            json!([{"key": "port", "value": {"intValue": "80"}}]),
            json!([{"Key": "port", "Value": {"Type": "INT64", "Value": 80}}]),
        ] {
            assert_eq!(
                attributes(&shape),
                [("port".into(), "80".into())],
                "{shape}"
            );
        }
    }

    #[test]
    fn nested_values_lose_their_types() {
        let list = json!({"arrayValue": {"values": [{"boolValue": true}, {}]}});
        let object = json!({"kvlistValue": {"values": [{"key": "a", "value": list}]}});
        assert_eq!(without_type(&object), json!({"a": [true, null]}));
    }
}
