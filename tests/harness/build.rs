#[path = "../../host/bundled/guests.rs"]
mod guests;

fn main() -> std::io::Result<()> {
    guests::build("tests/guests")
}
