//! The HTML reports, in a real browser.

use crate::support::{DOUBLES, Lab, Run, SQUARES, can};
use serde_json::{Value, json};

/// Opens a page in a frame, and gives what `script` returns there. It sees the page as `page`.
fn evaluate(lab: &Lab, path: &str, script: &str) -> Option<Value> {
    let browser =
        ["chromium", "chromium-browser", "google-chrome"].into_iter().find(|name| which::which(name).is_ok());
    if !can(browser.is_some(), "the pages, since Chromium is not on the PATH") {
        return None;
    }
    let driver = format!(
        "<meta charset=utf-8><iframe src='{path}' width=1000></iframe><script>onload = () => {{ const page = frames[0].document;
         const all = (selector) => Array.from(page.querySelectorAll(selector));
         document.body.textContent = 'RESULT' + encodeURIComponent(JSON.stringify((() => {{ {script} }})())) + 'RESULT'; }}</script>"
    );
    lab.write("driver.html", driver);
    let mut command = lab.program(browser?);
    command.args("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync".split(' '));
    command.args(["--allow-file-access-from-files", "--user-data-dir=profile", "--dump-dom"]);
    command
        .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
        .arg(format!("file://{}", lab.path("driver.html").display()));
    let dumped = Run::of(&mut command).exits(0).out;
    let mut parts = dumped.split("RESULT").nth(1).unwrap().split('%');
    let mut bytes: Vec<u8> = parts.next().unwrap().into();
    bytes.extend(
        parts.flat_map(|part| {
            [u8::from_str_radix(&part[..2], 16).unwrap()].into_iter().chain(part[2..].bytes())
        }),
    );
    Some(serde_json::from_slice(&bytes).unwrap_or_else(|_| panic!("{dumped}")))
}

const MARKUP: &str = "</pre></script><img src=x onerror=document.title=1>";

#[test]
fn a_students_page_shows_their_text_as_text() {
    let lab = Lab::doubling();
    lab.write("class/al/double.py", format!("input('Number: ')\nprint('{MARKUP}')"))
        .run("grade -s lab.toml class -o out")
        .exits(0);
    let script = "return [page.title, all('img, script, link').length, page.querySelector('.score').textContent,
        all('details[open] .diff td.actual').map((cell) => cell.textContent), page.querySelector(page.querySelector('.finding a').hash).textContent,
        frames[0].performance.getEntriesByType('resource').length];";
    if let Some(seen) = evaluate(&lab, "out/feedback/al.html", script) {
        assert_eq!(
            seen,
            json!([
                "lab: al",
                0,
                "0 / 10",
                [format!("Differs: {MARKUP}")],
                format!("A finding points here: print('{MARKUP}')"),
                0
            ])
        );
    }
}

#[test]
fn the_class_page_sorts_searches_and_groups_two_thousand_students() {
    let lab = Lab::doubling();
    for number in 0..1999 {
        lab.write(&format!("class/s{number}.py"), if number % 3 == 0 { DOUBLES } else { SQUARES });
    }
    lab.write("class/<img src=x>.py", "")
        .run("grade -s lab.toml class -o out")
        .exits(0)
        .says("1332 students")
        .says("check the spec");
    let script = "const shown = () => all('#students tbody tr:not([hidden])').map((row) => row.cells[0].textContent + ' ' + row.cells[1].textContent);
        const score = all('#students thead button')[1];
        score.click(); const lowest = shown()[0];
        score.click(); const highest = shown()[0];
        const search = page.getElementById('search'); search.value = 'S199 passed'; search.dispatchEvent(new Event('input'));
        return [lowest, highest, score.parentNode.getAttribute('aria-sort'), shown(), page.getElementById('shown').textContent, all('img').length,
            page.querySelector('.tally').textContent, all('.warning').length, all('.histogram .count').map((bar) => Number(bar.textContent)),
            all('.rates td:last-child').map((cell) => cell.textContent)];";
    if let Some(seen) = evaluate(&lab, "out/index.html", script) {
        let found = ["s1992 10", "s1995 10", "s1998 10"];
        let histogram = [1, 0, 0, 0, 0, 1332, 0, 0, 0, 0, 667];
        assert_eq!(
            seen,
            json!([
                "<img src=x> 0",
                "s0 10",
                "descending",
                found,
                "3 of 2000 shown",
                0,
                "1332 students",
                1,
                histogram,
                ["1999/2000", "667/2000"]
            ])
        );
    }
}
