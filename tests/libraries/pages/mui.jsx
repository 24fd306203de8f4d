import {
  Autocomplete,
  Button,
  Checkbox,
  Dialog,
  FormControlLabel,
  MenuItem,
  Slider,
  TextField,
} from "@mui/material";
import { useState } from "react";
import { createRoot } from "react-dom/client";

function Page() {
  const [state, setState] = useState({ size: "Small" });
  const set = (change) => setState((old) => ({ ...old, ...change }));
  window.state = () => state;
  return (
    <>
      <TextField
        select
        label="Size"
        value={state.size}
        onChange={(e) => set({ size: e.target.value })}
      >
        <MenuItem value="Small">Small</MenuItem>
        <MenuItem value="Large">Large</MenuItem>
      </TextField>
      <Autocomplete
        options={["Oslo", "Paris", "Rome"]}
        onChange={(_, city) => set({ city })}
        renderInput={(props) => <TextField {...props} label="City" />}
      />
      <FormControlLabel label="Gift" control={<Checkbox onChange={(_, gift) => set({ gift })} />} />
      <Slider aria-label="Volume" defaultValue={10} onChange={(_, volume) => set({ volume })} />
      <Button onClick={() => set({ open: true })}>Details</Button>
      <Dialog open={state.open === true}>
        <TextField label="Note" onChange={(e) => set({ note: e.target.value })} />
        <Button onClick={() => set({ open: false })}>Done</Button>
      </Dialog>
    </>
  );
}

createRoot(root).render(<Page />);
