//! Executes a query against JSON objects, so that an answer holds what was asked for and no more.

use graphql_parser::query::{
    self as ast, Definition, OperationDefinition, Selection, TypeCondition,
};
use serde_json::{Map, Value, json};

use super::world::World;

type Selections<'a> = ast::SelectionSet<'a, &'a str>;
type Field<'a> = ast::Field<'a, &'a str>;

pub struct Operation<'a> {
    pub name: &'a str,
    pub is_mutation: bool,
    root: Selections<'a>,
    fragments: Vec<ast::FragmentDefinition<'a, &'a str>>,
    variables: &'a Value,
}

impl<'a> Operation<'a> {
    pub fn parse(request: &'a Value) -> Result<Self, String> {
        let text = request["query"].as_str().unwrap_or_default();
        let document = ast::parse_query::<&str>(text).map_err(|error| error.to_string())?;
        let (mut operation, mut fragments) = (None, Vec::new());
        for definition in document.definitions {
            match definition {
                Definition::Fragment(fragment) => fragments.push(fragment),
                Definition::Operation(OperationDefinition::Query(it)) => {
                    operation = Some((it.name, false, it.selection_set));
                }
                Definition::Operation(OperationDefinition::Mutation(it)) => {
                    operation = Some((it.name, true, it.selection_set));
                }
                Definition::Operation(_) => {}
            }
        }
        let (name, is_mutation, root) = operation.ok_or("No query or mutation was given")?;
        let (name, variables) = (name.unwrap_or_default(), &request["variables"]);
        Ok(Self { name, is_mutation, root, fragments, variables })
    }

    /// One request for each connection of each possible parent, in hundreds.
    pub fn points(&self) -> u64 {
        ((self.requests(&self.root, 1) + 50) / 100).max(1)
    }

    fn requests(&self, selections: &Selections<'a>, parents: u64) -> u64 {
        let of_field = |field: &Field<'a>| {
            let arguments = self.arguments(&field.arguments);
            let page = arguments["first"].as_u64().or(arguments["last"].as_u64());
            let each = page.or(arguments["ids"].as_array().map(|ids| ids.len() as u64));
            page.map_or(0, |_| parents)
                + self.requests(&field.selection_set, parents * each.unwrap_or(1))
        };
        self.fields(selections, None).into_iter().map(of_field).sum()
    }

    /// The whole answer, with `data` and `errors`.
    pub fn execute(&self, world: &mut World) -> Value {
        let (mut data, mut errors) = (Map::new(), Vec::new());
        for field in self.fields(&self.root, None) {
            let key = field.alias.unwrap_or(field.name);
            let arguments = self.arguments(&field.arguments);
            let found = match self.is_mutation {
                true => world.mutate(field.name, &arguments["input"]),
                false => world.root(field.name, &arguments),
            };
            let missing = |path: Value| json!({"type": "NOT_FOUND", "path": path, "message": "Could not resolve to a node"});
            match &found {
                Value::Null => errors.push(missing(json!([key]))),
                Value::Array(nodes) if field.name == "nodes" => {
                    let holes = nodes.iter().enumerate().filter(|(_, node)| node.is_null());
                    errors.extend(holes.map(|(index, _)| missing(json!([key, index]))));
                }
                _ => {}
            }
            match self.complete(world, field, &found) {
                Ok(value) => data.insert(key.to_owned(), value),
                Err(message) => {
                    return json!({"errors": [{"message": message, "extensions": {"code": "undefinedField"}}]});
                }
            };
        }
        if errors.is_empty() {
            json!({"data": data})
        } else {
            json!({"data": data, "errors": errors})
        }
    }

    fn complete(&self, world: &World, field: &Field<'a>, value: &Value) -> Result<Value, String> {
        let arguments = self.arguments(&field.arguments);
        let (first, last) = (arguments["first"].as_u64(), arguments["last"].as_u64());
        match (value, first.or(last)) {
            (_, Some(0 | 101..)) => Err(format!("`{}` takes from 1 to 100 records", field.name)),
            (Value::Array(nodes), Some(_)) => self.complete(world, field, &json!({"nodes": nodes})),
            (Value::Object(whole), Some(size)) => {
                let all = value["nodes"].as_array().map_or(&[][..], Vec::as_slice);
                let size =
                    world.page_size.filter(|_| field.name == "search").unwrap_or(size as usize);
                let after = arguments["after"].as_str().and_then(|cursor| cursor.parse().ok());
                let start = last.map_or(after.unwrap_or(0), |_| all.len().saturating_sub(size));
                let mut page = whole.clone();
                page.insert(
                    "nodes".to_owned(),
                    all.iter().skip(start).take(size).cloned().collect(),
                );
                page.insert("totalCount".to_owned(), all.len().into());
                let end = start + size;
                page.insert(
                    "pageInfo".to_owned(),
                    json!({"hasNextPage": end < all.len(), "endCursor": end.to_string()}),
                );
                self.select(world, &field.selection_set, &page.into())
            }
            _ => self.select(world, &field.selection_set, value),
        }
    }

    fn select(
        &self,
        world: &World,
        selections: &Selections<'a>,
        value: &Value,
    ) -> Result<Value, String> {
        match value {
            _ if selections.items.is_empty() => Ok(value.clone()),
            Value::Array(items) => {
                items.iter().map(|it| self.select(world, selections, it)).collect()
            }
            // Objects refer to each other by their nodes.
            Value::String(node) => self.select(world, selections, &world.node(node)),
            Value::Object(object) => {
                let kind = value["__typename"].as_str().unwrap_or_default();
                let fields = self.fields(selections, Some(kind)).into_iter().map(|field| {
                    let found = match field.name {
                        "issueOrPullRequest" => {
                            &world.numbered(value, &self.arguments(&field.arguments))
                        }
                        name => object.get(name).ok_or_else(|| {
                            format!("Field '{name}' doesn't exist on type '{kind}'")
                        })?,
                    };
                    Ok((
                        field.alias.unwrap_or(field.name).to_owned(),
                        self.complete(world, field, found)?,
                    ))
                });
                fields.collect::<Result<Map<_, _>, String>>().map(Value::Object)
            }
            _ => Ok(Value::Null),
        }
    }

    /// With the fragments that apply to an object of this `kind`, or with all.
    fn fields<'s>(
        &'s self,
        selections: &'s Selections<'a>,
        kind: Option<&str>,
    ) -> Vec<&'s Field<'a>> {
        let within = |condition: Option<&TypeCondition<'a, &'a str>>, inner| {
            let applies = condition
                .zip(kind)
                .is_none_or(|(TypeCondition::On(wanted), kind)| is_a(kind, wanted));
            if applies { self.fields(inner, kind) } else { Vec::new() }
        };
        let is_included = |field: &Field<'a>| {
            field.directives.iter().all(|it| self.arguments(&it.arguments)["if"] == true)
        };
        let fields = selections.items.iter().flat_map(|selection| match selection {
            Selection::Field(field) => Vec::from_iter(is_included(field).then_some(field)),
            Selection::InlineFragment(it) => within(it.type_condition.as_ref(), &it.selection_set),
            Selection::FragmentSpread(spread) => {
                let fragment = self.fragments.iter().find(|it| it.name == spread.fragment_name);
                fragment
                    .map(|it| within(Some(&it.type_condition), &it.selection_set))
                    .unwrap_or_default()
            }
        });
        fields.collect()
    }

    fn arguments(&self, arguments: &[(&'a str, ast::Value<'a, &'a str>)]) -> Value {
        arguments.iter().map(|(name, value)| (*name, self.value(value))).collect()
    }

    fn value(&self, value: &ast::Value<'a, &'a str>) -> Value {
        match value {
            ast::Value::Variable(name) => self.variables[*name].clone(),
            ast::Value::Int(number) => number.as_i64().into(),
            ast::Value::Object(fields) => {
                fields.iter().map(|(name, it)| (*name, self.value(it))).collect()
            }
            other => other.to_string().into(),
        }
    }
}

fn is_a(kind: &str, wanted: &str) -> bool {
    let is_task = matches!(kind, "Issue" | "PullRequest");
    match wanted {
        "Node" | "Labelable" | "Assignable" => is_task,
        "Comment" => is_task || kind.ends_with("Comment") || kind == "PullRequestReview",
        "Actor" => kind == "User",
        "SearchResultItemConnection" => true,
        _ => kind == wanted,
    }
}
