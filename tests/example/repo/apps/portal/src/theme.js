export const theme = {
  colors: { primary: "#0b5fff", muted: "#667085" },
};
