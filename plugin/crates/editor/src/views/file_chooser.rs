//! Choosing a file inside the window. A system's dialog would need a desktop portal, or hold up the
//! host. Folders are read on another thread.

use std::io;
use std::path::{Path, PathBuf};

use consort_rack::formats::has_extension;
use directories::UserDirs;
use egui::{Align, Key, Rect, Role, ScrollArea, Ui, vec2};

use crate::desk::{Desk, Purpose};

use crate::widgets::{Button, Text, dialog, field, scope};
use crate::{Divide, Errands, theme};

const ROW_HEIGHT: f32 = 23.0;
const MAX_ENTRIES: usize = 100_000;

struct Item {
    path: PathBuf,
    is_folder: bool,
}

enum Found {
    File(PathBuf),
    /// With the folders that are worth a button.
    Folder(PathBuf, Vec<Item>, Vec<(&'static str, PathBuf)>),
}

struct Choosing {
    purpose: Purpose,
    /// Whether a folder can be chosen.
    takes_folders: bool,
    title: String,
    extensions: &'static [&'static str],
    folder: PathBuf,
    typed: String,
    items: Vec<Item>,
    places: Vec<(&'static str, PathBuf)>,
    complaint: Option<String>,
}

#[derive(Default)]
pub struct FileChooser {
    choosing: Option<Choosing>,
    errands: Errands<Result<Found, String>>,
}

impl FileChooser {
    pub fn open(
        &mut self,
        purpose: Purpose,
        title: String,
        (extensions, takes_folders): (&'static [&'static str], bool),
        folder: PathBuf,
    ) {
        self.choosing = Some(Choosing {
            purpose,
            takes_folders,
            title,
            extensions,
            folder: PathBuf::new(),
            typed: String::new(),
            items: Vec::new(),
            places: Vec::new(),
            complaint: None,
        });
        self.errands.run(move || {
            look_at(&folder, extensions).or_else(|_| look_at("~".as_ref(), extensions))
        });
    }

    pub fn close(&mut self) {
        self.choosing = None;
        self.errands.forget();
    }

    pub fn is_busy(&self) -> bool {
        self.errands.is_busy()
    }
}

fn look_at(path: &Path, extensions: &[&str]) -> Result<Found, String> {
    let user = UserDirs::new();
    let path = match (path.strip_prefix("~"), &user) {
        (Ok(rest), Some(user)) => user.home_dir().join(rest).components().collect(),
        _ => path.to_owned(),
    };
    if path.is_file() {
        return Ok(Found::File(path));
    }
    let items =
        list(&path, extensions).map_err(|why| format!("Can't open {}: {why}", path.display()))?;
    let places = user.iter().flat_map(|user| {
        [
            ("Home", Some(user.home_dir())),
            ("Desktop", user.desktop_dir()),
            ("Documents", user.document_dir()),
            ("Downloads", user.download_dir()),
            ("Music", user.audio_dir()),
        ]
    });
    let places = places.filter_map(|(name, folder)| Some((name, folder?.to_owned()))).collect();
    Ok(Found::Folder(path, items, places))
}

/// Folders first, and nothing that is hidden.
fn list(folder: &Path, extensions: &[&str]) -> io::Result<Vec<Item>> {
    let mut items = Vec::new();
    for (count, entry) in folder.read_dir()?.enumerate() {
        if count == MAX_ENTRIES {
            return Err(io::Error::other(format!(
                "it has more than {MAX_ENTRIES} entries; type a file's path"
            )));
        }
        let entry = entry?;
        let (path, is_hidden) =
            (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
        let is_folder = path.is_dir();
        if !is_hidden && (is_folder || (has_extension(&path, extensions) && path.is_file())) {
            items.push(Item { path, is_folder });
        }
    }
    items.sort_by_cached_key(|item| (!item.is_folder, item.path.to_string_lossy().to_lowercase()));
    Ok(items)
}

pub fn show(ui: &Ui, desk: &mut Desk) {
    let FileChooser { choosing: Some(choosing), errands } = &mut desk.chooser else { return };
    match errands.poll() {
        Some(Ok(Found::File(path))) => {
            let purpose = choosing.purpose;
            if let (Purpose::Attachment(_), Some(folder)) = (purpose, path.parent()) {
                let folder = folder.to_str().map(str::to_owned);
                desk.preferences.change(move |preferences| preferences.folder.clone_from(&folder));
            }
            desk.chooser.close();
            return desk.open_for(purpose, path);
        }
        Some(Ok(Found::Folder(folder, items, places))) => {
            (choosing.typed, choosing.complaint) = (folder.display().to_string(), None);
            (choosing.folder, choosing.items, choosing.places) = (folder, items, places);
        }
        Some(Err(why)) => choosing.complaint = Some(why),
        None => {}
    }
    let (title, extensions, mut wanted) = (choosing.title.clone(), choosing.extensions, None);
    let mut takes_folder = false;
    let is_dismissed = dialog(ui, &title, vec2(640.0, 440.0), |ui, mut rect| {
        if choosing.takes_folders {
            let button = rect.cut_bottom(theme::ROW_HEIGHT + 2.0).cut_right(150.0);
            takes_folder = Button::new("Use this folder as a kit").show(ui, button).clicked();
        }
        wanted = choosing.fill(ui, rect);
    });
    if takes_folder {
        let folder = choosing.folder.clone();
        errands.run(move || Ok(Found::File(folder)));
    } else if is_dismissed {
        desk.chooser.close();
    } else if let Some(path) = wanted {
        errands.run(move || look_at(&path, extensions));
    }
}

impl Choosing {
    /// Returns the folder or file that the user has asked for.
    fn fill(&mut self, ui: &mut Ui, mut rect: Rect) -> Option<PathBuf> {
        let (mut header, mut wanted) = (rect.cut_top(26.0), None);
        let up = Button::new("Parent folder").symbol("↑").enabled(self.folder.parent().is_some());
        if up.show(ui, header.cut_left(26.0)).clicked() {
            wanted = self.folder.parent().map(Path::to_owned);
        }
        let typed = field(ui, header, "Path", &mut self.typed);
        if typed.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
            // File managers copy a path in quotes.
            let path = Path::new(self.typed.trim().trim_matches(['"', '\'']));
            wanted =
                Some(if path.starts_with("~") { path.to_owned() } else { self.folder.join(path) });
        }
        if let Some(complaint) = &self.complaint {
            Text::label(complaint).colour(theme::BAD).rows(2).show(
                ui,
                rect.cut_bottom(28.0),
                Align::Min,
            );
        }
        let mut places = rect.cut_left(104.0);
        for (name, folder) in &self.places {
            let button = Button::new(name).left().quiet().lit(*folder == self.folder, theme::RACK);
            if button.show(ui, places.cut_top(ROW_HEIGHT)).clicked() {
                wanted = Some(folder.clone());
            }
        }

        ui.painter().rect_filled(rect, theme::RADIUS, theme::WELL);
        if self.items.is_empty() {
            let text = match self.extensions {
                [only] => format!("There is no folder or .{only} file here."),
                _ => "There is no folder here, and no file that can be opened.".to_owned(),
            };
            Text::new(text).colour(theme::MUTED).show(ui, rect, Align::Center);
        }
        let mut list = scope(ui, &self.folder, rect.shrink(4.0));
        list.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().auto_shrink(false).show_rows(
            &mut list,
            ROW_HEIGHT,
            self.items.len(),
            |ui, rows| {
                for Item { path, is_folder } in &self.items[rows] {
                    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
                    let name = path.file_name().unwrap_or_default().to_string_lossy();
                    let button =
                        Button::new(&name).text(Text::new("")).role(Role::ListBoxOption).quiet();
                    let response = button.show(ui, rect);
                    // The second click of a double one would land in the folder that the first opened.
                    if response.clicked() && !response.double_clicked() {
                        wanted = Some(path.clone());
                    }
                    let mut inside = rect.shrink2(vec2(theme::PADDING, 0.0));
                    let (sign, colour) =
                        if *is_folder { ("▶", theme::FAINT) } else { ("●", theme::RACK) };
                    Text::label(sign).colour(colour).paint(
                        ui,
                        inside.cut_left(12.0),
                        Align::Center,
                    );
                    Text::new(name).paint(ui, inside, Align::Min);
                }
            },
        );
        wanted
    }
}
