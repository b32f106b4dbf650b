mod guests;

fn main() -> std::io::Result<()> {
    guests::build("detectors")
}
