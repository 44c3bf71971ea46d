// Text and messages of the public interface.
#include "api/public.h"

struct gs_characters {
  gs_text text;
};

struct gs_messages {
  gs_diags diags;
};

gs_text *gs_inner_text(public_text *text) {
  if (!text->characters) {
    text->characters = GS_NEW(text->arena, struct gs_characters);
    text->characters->text.arena = text->arena;
  }
  return &text->characters->text;
}

gs_diags *gs_inner_diags(public_diags *diags) {
  if (!diags)
    return NULL;
  if (!diags->messages) {
    diags->messages = GS_NEW(diags->arena, struct gs_messages);
    diags->messages->diags.arena = diags->arena;
  }
  return &diags->messages->diags;
}

const char *public_text_string(const public_text *text) {
  return text->characters ? gs_text_string(&text->characters->text) : "";
}

const char *public_render_diags(gs_arena *arena, const public_diags *diags) {
  return diags->messages ? gs_render_diags(arena, &diags->messages->diags) : "";
}
